"""What `init` does besides editing the hosts' settings."""

from cuecard.edge.home import Home
from cuecard.errors import CuecardError
from cuecard.recall.model_files import download_model
from cuecard.settings import SettingsFile


def privacy_notice(home: Home) -> str:
    days = SettingsFile(home.settings).get().activity.days
    excerpts = (
        f"For {days:g} days it also keeps short excerpts of prompts, commands, errors and answers,"
        "\nand the names of edited files."
        if days
        else "It keeps no excerpts of your sessions."
    )
    return (
        f"Cuecard stores cards on this machine, in {home.root}.\n{excerpts} Secrets are masked."
        " Nothing is shared unless you opt in.\n`cuecard pause` stops recording in a project."
    )


def fetch_model(home: Home, *, progress: bool) -> list[str]:
    """Returns remarks for the user: recall works without the model, so this never fails."""
    try:
        download_model(home, SettingsFile(home.settings).get().recall.model, progress)
    except CuecardError as error:
        return [str(error)]
    return []
