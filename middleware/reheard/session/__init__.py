"""Voice sessions: a client connection, a listener and a dialogue backend, independent of any server framework."""
