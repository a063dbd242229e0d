//! What the designer does apart from any run: planning one step, trying one connection, and executing SQL.
