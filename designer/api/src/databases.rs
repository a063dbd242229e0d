//! Connections, and the SQL for target tables.

crate::calls! {}
