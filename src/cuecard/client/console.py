from cuecard.client.connection import Connection
from cuecard.schema.console import SignInLink


class ConsoleCalls(Connection):
    def ui(self) -> SignInLink:
        """A link that signs one browser in to the console, starting on this project."""
        return self._call(SignInLink, "POST", "/v1/console/links")
