//! XML files.
