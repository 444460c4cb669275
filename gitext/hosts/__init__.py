"""The edge between agent hosts and the policy: each adapter reads one host's payloads and writes its replies."""
