"""A clone keeps its project when its remote changes. These tests run git itself."""

import shutil
import subprocess

import pytest

OLD, NEW = "git@example.com:acme/shop.git", "git@work-alias:acme-gmbh/storefront.git"


def git(folder, *words):
    subprocess.run(["git", "-C", folder, *words], check=True, capture_output=True)


def clone(folder, remote=None):
    folder.mkdir(parents=True)
    git(folder, "init")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def teach(vault, folder, rule):
    vault.json("remember", "--confirmed", "--folder", folder, "--kind", "convention", rule)


def brief(vault, folder):
    return vault.json("brief", "--folder", folder)["brief"]


@pytest.fixture
def shop(vault, home):
    folder = clone(home / "shop", OLD)
    teach(vault, folder, "Prices are integer cents")
    return folder


def test_a_new_remote_joins_the_project_of_its_clone(vault, home, shop, monkeypatch, tmp_path):
    git(shop, "remote", "set-url", "origin", NEW)
    second = clone(home / "second", NEW)
    assert "integer cents" in brief(vault, second)
    assert "integer cents" in brief(vault, shop)
    teach(vault, shop, "Deploy from main")
    [project] = vault.json("project", "list")["projects"]
    assert (project["name"], project["entries"], project["folders"]) == ("shop", 2, [str(shop)])
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another device"))
    assert "integer cents" in brief(vault, clone(home / "there", NEW))


def test_folder_remote_and_project_may_all_be_renamed(vault, home, shop):
    git(shop, "remote", "set-url", "origin", NEW)
    moved = shop.rename(home / "storefront")
    teach(vault, moved, "Deploy from main")
    vault.json("project", "rename", "shop", "storefront")
    assert "integer cents" in brief(vault, moved) and "from main" in brief(vault, moved)


@pytest.mark.parametrize("first_remote", [OLD, None])
def test_another_repository_at_the_same_path_is_another_project(vault, home, first_remote):
    teach(vault, clone(home / "shop", first_remote), "Prices are integer cents")
    shutil.rmtree(home / "shop")
    other = clone(home / "shop", "git@example.com:globex/shop.git")
    assert "integer cents" not in brief(vault, other)
    teach(vault, other, "Deploy from main")
    folders = {p["name"]: p["folders"] for p in vault.json("project", "list")["projects"]}
    assert folders == {"shop": [], "globex-shop": [str(other)]}


def test_a_copy_that_gets_a_remote_of_its_own_is_another_project(vault, home, shop):
    copy = shutil.copytree(shop, home / "blog")
    git(copy, "remote", "set-url", "origin", "git@example.com:acme/blog.git")
    assert "integer cents" not in brief(vault, copy)


def test_a_fresh_clone_that_was_met_first_joins_while_it_has_no_memory(vault, home, shop):
    fresh = clone(home / "storefront", NEW)
    vault.json("remember", "--confirmed", "--folder", fresh, "--kind", "identity", "Lives in Graz")
    git(shop, "remote", "set-url", "origin", NEW)
    teach(vault, shop, "Deploy from main")
    assert "integer cents" in brief(vault, fresh)
    vault.json("project", "rename", "shop", "storefront")
    assert "integer cents" in brief(vault, fresh) and "integer cents" in brief(vault, shop)


def test_two_projects_with_memory_stay_apart_until_they_are_merged(vault, home, shop):
    fresh = clone(home / "storefront", NEW)
    teach(vault, fresh, "Deploy from main")
    git(shop, "remote", "set-url", "origin", NEW)
    teach(vault, shop, "Tests need Redis")
    assert vault.entry("Redis")["project"] == "shop"
    assert "integer cents" in brief(vault, shop) and "integer cents" not in brief(vault, fresh)
    vault.json("project", "merge", "shop", "storefront")
    assert "integer cents" in brief(vault, fresh) and "from main" in brief(vault, shop)
