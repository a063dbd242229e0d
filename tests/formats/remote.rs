//! Files in S3 and on the web.
