import pytest

from hippod.base.git import repository_around
from hippod.memory.sharing import project_for
from hippod.memory.workspace import Options
from tests.repositories import repository, worktree


def project(vault, folder, named=None):
    return project_for(Options(str(vault.root)).open(), folder, named)


@pytest.mark.parametrize(
    "spellings",
    [
        (
            "git@example.com:acme/shop.git",
            "https://example.com/acme/shop",
            "https://ann:p%40ss@Example.com:8443/Acme/Shop.git/",
            "ssh://git@ssh.example.com:443/acme/shop.git",
        ),
        ("git@ssh.dev.example.com:v3/acme/web/shop", "https://dev.example.com/acme/web/_git/shop"),
    ],
)
def test_all_spellings_of_a_remote_are_one_origin(home, spellings):
    folders = [repository(home / str(n), url) for n, url in enumerate(spellings)]
    assert len({repository_around(folder, home).origin for folder in folders}) == 1


def test_worktrees_clones_and_subfolders_are_the_repositorys_project(vault, home):
    shop = repository(home / "code/shop", "git@example.com:acme/shop.git")
    folders = [
        worktree(shop, home / "trees/fix-login"),
        shop / "src/deep",
        repository(home / "second", "https://example.com/acme/shop"),
        repository(home / "local-clone", str(shop)),
    ]
    assert [project(vault, folder) for folder in folders] == ["shop"] * 4


def test_repositories_that_only_share_a_name_are_two_projects(vault, home):
    ours = repository(home / "a/api", "git@example.com:acme/api.git")
    theirs = repository(home / "b/api", "git@example.com:globex/api.git")
    local = repository(home / "c/api")
    assert [project(vault, folder) for folder in (ours, theirs, local, ours)] == [
        "api",
        "globex-api",
        "c-api",
        "api",
    ]
    assert project(vault, theirs, named="api") == "globex-api"


def test_a_repository_keeps_its_project_when_it_moves_and_gains_a_remote(vault, home):
    assert project(vault, repository(home / "old/tool")) == "tool"
    (home / "old").rename(home / "new")
    assert project(vault, home / "new/tool") == "tool"
    assert project(vault, repository(home / "new/tool", "git@example.com:ann/cli.git")) == "tool"
    assert project(vault, repository(home / "clone", "git@example.com:ann/cli.git")) == "tool"


def test_the_register_holds_no_address(vault, home):
    project(vault, repository(home / "shop", "https://ann:hunter2pass@example.com/acme/shop.git"))
    vault.json("sync")
    stored = (vault.file("own") / "projects.json").read_text()
    assert "shop" in stored and "hunter2" not in stored and "example.com" not in stored


def test_a_folder_without_git_is_a_project_only_if_it_was_named(vault, home):
    repository(home)  # dotfiles
    assert project(vault, home / "thesis/ch1") is None
    vault.configure('[agents]\nfolders = ["~/thesis"]\n')
    assert project(vault, home / "thesis/ch1") == "thesis"
    assert project(vault, home) is None
    assert project(vault, vault.root) is None


def test_a_log_names_a_known_project_in_its_file_name(vault, home):
    project(vault, repository(home / "web-shop", "git@example.com:acme/web-shop.git"))
    vault.save("webshop-storage", decisions="Chose SQLite over Postgres because it needs no server")
    assert vault.entry("Chose SQLite", section="decisions")["project"] == "web-shop"


def test_a_connected_repository_is_known_before_an_agent_has_started_in_it(vault, home):
    repository(home / "shop", "git@example.com:acme/shop.git")
    vault.configure('[agents]\nfolders = ["~/shop"]\n')
    vault.save("shop-storage", decisions="Chose SQLite over Postgres because it needs no server")
    assert vault.entry("Chose SQLite", section="decisions")["project"] == "shop"


@pytest.mark.parametrize(
    "head", ["---\nrepo: acme/shop\n---\n# Cart", "# Shop: export to the blog"]
)
def test_a_log_may_name_the_owner_too_or_a_second_project(vault, home, head):
    for name in ("blog", "shop"):
        project(vault, repository(home / name, f"git@example.com:acme/{name}.git"))
    vault.save("work", f"{head}\n## Decisions\n- Chose SQLite because it needs no server\n")
    assert vault.entry("Chose SQLite", section="decisions")["project"] == "shop"


def test_a_private_errand_among_a_projects_to_dos_stays_personal(vault, home):
    todos = ("Pick up my insulin", "Renew the TLS certificate")
    lines = "".join(f"- [ ] {text} · due 2026-10-20 · F1\n" for text in todos)
    vault.file("project").write_text(f"# Projects\n## shop\n### To-dos\n{lines}")
    at_work = vault.run("brief", "--folder", repository(home / "shop")).out
    assert "TLS" in at_work and "insulin" not in at_work
    assert "insulin" in vault.run("brief", "--folder", home).out
