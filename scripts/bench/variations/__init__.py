"""Workloads that differ from the main ones in their files, keys and scripts, to show that the speed is general."""
