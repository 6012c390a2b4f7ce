"""Which records are sensitive, and the protected counts that every analysis starts from."""
