//! Declares an enum whose variants each come with a row of facts, so that one more variant is one more line.

/// Declares the enum, with `ALL` in the order of the rows, and a private `row`.
macro_rules! table {
    ($(#[$meta:meta])* pub enum $name:ident: $row_type:ty { $($(#[$variant_meta:meta])* $variant:ident => $row:expr,)+ }) => {
        $(#[$meta])*
        pub enum $name {
            $(#[doc = concat!("The row `", stringify!($row), "`.")] $(#[$variant_meta])* $variant,)+
        }

        impl $name {
            /// Every variant, in the order of the list.
            pub const ALL: [Self; [$($name::$variant,)+].len()] = [$(Self::$variant,)+];

            fn row(self) -> $row_type {
                match self {
                    $(Self::$variant => $row,)+
                }
            }
        }
    };
}

pub(crate) use table;
