//! The JSON of the aggregated queue API.
