//! An example plugin, which is only ever loaded as a shared library.
