APP, LOGS, MESH = ({"name": name, "image": f"{name}:1"} for name in ("app", "logs", "mesh"))


def removing(*indexes):
    return [{"op": "remove", "path": f"/l/{index}"} for index in indexes]


def test_was_repoints_a_run_of_like_ops(cli):
    done = cli(
        "fix new patch --was old --disable index-shift",
        old={"l": [*"abcd"]},
        new={"l": [*"zabcd"]},
        patch=removing(2, 1),
    )
    assert (done.status, done.json) == (0, removing(3, 2))


def test_was_repoints_each_index_of_a_path(cli):
    old = {"l": [APP | {"args": ["a", "b"]}, LOGS]}
    new = {"l": [LOGS, APP | {"args": ["b", "a"]}]}
    assert cli("fix new patch --was old", old=old, new=new, patch=removing("0/args/1")).json == removing("1/args/0")


def test_an_element_that_is_gone_has_no_fix(cli):
    done = cli("check new patch --was old --format json", old={"l": [APP, LOGS]}, new={"l": [LOGS]}, patch=removing(0))
    [finding] = [each for each in done.json["findings"] if each["rule"] == "stale-index"]
    assert "app, which is gone" in finding["message"] and finding["fix"] is None


def test_a_secrets_old_values_stay_masked(cli):
    old, new = (
        {"kind": "Secret", "data": {"l": values}} for values in (["hunter2", "swordfish"], ["swordfish", "hunter2"])
    )
    out = cli("check new patch --was old", old=old, new=new, patch=[{"op": "remove", "path": "/data/l/0"}]).out
    assert "stale-index" in out and "hunter2" not in out and "swordfish" not in out


def test_a_guard_is_repointed_with_its_op(cli):
    def guarded(index):
        return [{"op": "test", "path": f"/l/{index}/name", "value": "app"}, *removing(f"{index}/image")]

    done = cli("fix new patch --was old --write", old={"l": [APP]}, new={"l": [MESH, APP]}, patch=guarded(0))
    assert done.status == 0 and cli("fix new patch").json == guarded(1)


def test_a_fix_after_an_op_in_doubt_is_a_guess(cli):
    done = cli(
        "check new patch --was old --format json", old={"l": [*"abcd"]}, new={"l": [*"bcd"]}, patch=removing(0, 1)
    )
    stale = [each for each in done.json["findings"] if each["rule"] == "stale-index"]
    assert [(bool(each["fix"]), each["fix_is_safe"]) for each in stale] == [(False, False), (True, False)]


def test_like_ops_on_neighbours_all_move_along(cli):
    patch = removing("0/image", "1/image")
    done = cli("fix new patch --was old", old={"l": [APP, LOGS]}, new={"l": [MESH, APP, LOGS]}, patch=patch)
    assert (done.status, done.json) == (0, removing("1/image", "2/image"))


def test_a_merge_patch_is_stale_once_the_merge_key_of_its_item_changes(cli):
    def service(**port):
        return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": {"ports": [port]}}

    old, new = service(name="http", port=80), service(name="http", port=8080)
    patch = service(name="http", port=80, targetPort=9000)
    done = cli("check new patch --was old --type strategic --format json", old=old, new=new, patch=patch)
    [finding] = [each for each in done.json["findings"] if each["rule"] == "stale-merge"]
    assert "port: 8080" in str(finding["fix"])
