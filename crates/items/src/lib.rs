//! Reads a batch's items from CSV, TSV, JSON Lines or plain lines.
