import subprocess


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    done = subprocess.run(
        ["git", *identity, *map(str, arguments)], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def make_repository(folder, commit="First commit"):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    if commit:
        (folder / "README.md").write_text(f"# {folder}\n")
        git(folder, "add", ".")
        git(folder, "commit", "-qm", commit)
    return folder


def add_submodule(project, path):
    source = make_repository(project.parent / "sources" / path)
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", "-q", source, path)
    git(project, "commit", "-qm", "Add a submodule")
    return project / path
