"""What paneward keeps under .workspace, and the files through which others talk to it."""
