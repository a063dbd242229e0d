//! Has a reader look at its file and propose its options, with no plan and no run.
