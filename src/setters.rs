//! Chainable setters for the option types, which callers cannot build with a struct literal.

/// Declares a `with_` setter for each field. A field marked `?` is an `Option`.
macro_rules! setters {
    ($name:ty { $($setter:ident($field:ident $mark:tt $type:ty);)* }) => {
        impl $name {$(
            #[doc = concat!("Sets [`", stringify!($field), "`](#structfield.", stringify!($field), ").")]
            #[must_use]
            pub fn $setter(mut self, $field: $type) -> Self {
                self.$field = $crate::setters::setters!(@value $field $mark);
                self
            }
        )*}
    };
    (@value $field:ident :) => { $field };
    (@value $field:ident ?) => { Some($field.into()) };
}
pub(crate) use setters;
