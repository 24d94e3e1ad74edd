"""Running jobs in processes that can always be killed, here or on a cluster."""
