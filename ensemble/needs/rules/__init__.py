"""Whether work is moving, and how a need is put to the person. No I/O."""
