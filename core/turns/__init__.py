"""Starting, following and stopping turns, each in a detached worker. It knows no job."""
