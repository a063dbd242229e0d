//! The designer's folders, its repository, and unsaved edits.

crate::calls! {}
