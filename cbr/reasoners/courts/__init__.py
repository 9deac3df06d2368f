"""Courts and time: which decisions are in good standing, and the law that they make."""
