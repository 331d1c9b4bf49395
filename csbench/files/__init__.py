"""Reading and writing arrays. Nothing here unpickles."""
