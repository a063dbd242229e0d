//! What a data file holds.

crate::calls! {}
