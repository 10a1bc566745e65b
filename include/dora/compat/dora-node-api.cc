/* Builds made for dora-rs compile a bridge source beside each node. Here the header is complete, so
 * this file has nothing to add. */
