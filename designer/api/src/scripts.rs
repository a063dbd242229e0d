//! Scripts and conditions.

crate::calls! {}
