"""Playing, confirming, saving and replaying one match."""
