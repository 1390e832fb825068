//! An enum whose variants each come with their facts, so that one more is one more row.

/// Gives the enum `ALL`, in the order of the rows, and a private `facts`.
macro_rules! table {
    ($(#[$meta:meta])* pub enum $name:ident: $facts:ty { $($variant:ident => $row:expr,)+ }) => {
        $(#[$meta])*
        pub enum $name {
            $($variant,)+
        }

        impl $name {
            pub const ALL: [Self; [$($name::$variant,)+].len()] = [$(Self::$variant,)+];

            fn facts(self) -> $facts {
                match self {
                    $(Self::$variant => $row,)+
                }
            }
        }
    };
}

pub(super) use table;
