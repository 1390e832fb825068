//! Declares an enum whose variants each come with a row of facts, so that one more variant is one more line.

/// Declares the enum, with `ALL` in the order of the rows, and a private `row`.
///
/// A closing `pub fn name(self) -> Type;` declares a method that calls the method of that name on the row's own value.
/// Going through `row` would make a trait object, which pulls all of its methods into the page's first download.
macro_rules! table {
    (
        $(#[$meta:meta])* pub enum $name:ident: $row_type:ty { $($(#[$variant_meta:meta])* $variant:ident => $row:expr,)+ }
        $(#[$method_meta:meta])* pub fn $method:ident(self) -> $output:ty;
    ) => {
        table! { $(#[$meta])* pub enum $name: $row_type { $($(#[$variant_meta])* $variant => $row,)+ } }

        impl $name {
            $(#[$method_meta])*
            pub fn $method(self) -> $output {
                match self {
                    $(Self::$variant => $row.$method(),)+
                }
            }
        }
    };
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
