//! Running a document, and its earlier runs.

crate::calls! {}
