//! Fixed-width and dBase files, lists of files, whole files and properties.
