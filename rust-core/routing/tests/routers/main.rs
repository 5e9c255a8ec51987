//! Whole routers on an ideal network, where a test decides which frames get through.

mod aodv;
mod geographic;
mod grid;
mod mock_network;
mod robustness;
