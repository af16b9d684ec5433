import pytest

from cuecard.shell import commands as shell
from cuecard.shell.actions import script_of
from cuecard.shell.wrappers import own_wrappers
from tests.shell.test_commands import runs

WRAPPERS = """
rtk {}
rtk proxy {}
rtk err "{}"
chronic unbuffer {}
script -qec '{}' /dev/null
script -q /dev/null {}
mise exec -- {}
mise x node@22 python@3.12 -- {}
mise exec -c '{}'
asdf exec {}
fnm exec --using=20 {}
nvm exec 20 {}
volta run --node 20 {}
rustup run nightly {}
rvm 3.3 do {}
pkgx +jq {}
nix develop .#ci --command {}
nix-shell -p jq --run '{}'
devbox run -- {}
direnv exec . {}
uv --directory api run --frozen {}
pnpm --filter web exec {}
op run --env-file=.env -- {}
op run --env-file .env -- {}
doppler run -p shop -c dev -- {}
doppler run --command="{}"
infisical run --env dev -- {}
aws-vault exec prod --no-session -- {}
chamber exec shop billing -- {}
sops exec-env secrets.yaml '{}'
dotenv -f .env run -- {}
dotenv -e .env -- {}
some-new-vault run --profile dev -- {}
docker compose exec app {}
docker compose -f dev.yml --profile x exec -T -e A=1 -u root app {}
docker-compose run --rm --no-deps app {}
docker exec -itw /app shop-1 sh -c 'cd web && {}'
docker --context x run --rm -p80:80 -v "$PWD":/w --network host img:1 {}
podman run --entrypoint sh img -c '{}'
kubectl -n shop exec deploy/api -c app -- {}
devcontainer exec --workspace-folder . {}
vagrant ssh -c '{}'
ssh -p 22 -o BatchMode=yes me@box {}
ssh box 'cd shop; {}'
timeout 9 rtk mise exec -- op run -- docker compose exec app bash -lc "{}"
""".strip().splitlines()


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_wrapper_is_seen_through(wrapper):
    command = wrapper.format("terraform destroy -auto-approve")
    assert runs("terraform destroy", command)
    assert shell.read(command)[-1].words == ("terraform", "destroy", "-auto-approve")
    assert not runs("terraform destroy", wrapper.format("echo terraform destroy"))


@pytest.mark.parametrize(
    "command",
    [
        "docker compose logs pytest",
        "docker compose exec pytest ls",
        "docker run --name pytest img",
        "docker run pytest",
        "mise install pytest",
        "mise run check -- pytest",
        "cargo run -- pytest",
        "npm run lint -- pytest",
        "git log run -- pytest",
        "ssh pytest",
        "kubectl exec pytest -- ls",
        "rtk grep pytest",
    ],
)
def test_an_argument_is_not_the_program(command):
    assert not runs("pytest", command)


def test_the_wrapper_itself_still_matches():
    assert runs("docker compose exec", "docker compose exec app sh -c 'ls; pwd'")
    assert runs("ssh prod", "ssh prod 'uptime'")


@pytest.mark.parametrize(
    ("wrapper", "command"),
    [
        ("bin/dev", "./bin/dev git push"),
        ("bin/dev", "bash bin/dev --quiet git push"),
        ("bin/dev", "bin/dev --service api -- git push"),
        ("bin/dev", "/src/shop/bin/dev 'make && git push'"),
        ("./x in *", "./x in api git push"),
        ("just shell", "timeout 5 just shell git push"),
    ],
)
def test_a_project_names_its_own_wrapper(wrapper, command):
    with own_wrappers([wrapper]):
        assert runs("git push", command)
    assert not runs("git push", command)


@pytest.mark.parametrize("script", ["script/test", "./test", "/src/shop/bin/test", "tools/diff"])
def test_a_script_with_a_standard_name_is_a_program(script):
    assert [action.text for action in script_of(f"{script} a.py", "/w").actions] == [
        f"{script} a.py"
    ]
    assert runs(script, f"cd . && {script} a.py")
    assert not runs(script, "test -f a.py && /usr/bin/test -d x; diff a b")


def test_a_command_in_a_container_keeps_its_wrapper():
    [action] = script_of("docker exec app sh -c 'cd /app && pip install six'", "/w").actions
    assert (action.text, action.folder) == ("docker exec app sh -c 'pip install six'", "/w")


def test_another_machines_paths_are_not_ours():
    assert shell.written_paths("ssh box rm gen/a.py > out.txt", "/w") == ["/w/out.txt"]
    assert shell.written_paths("docker exec app rm gen/a.py /w/b.py", "/w") == ["/w/gen/a.py"]
