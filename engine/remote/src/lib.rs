//! Reads and writes files in S3 and on the web.
