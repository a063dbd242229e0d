//! Samovar's pipeline model, loaders, planner and scheduler.
