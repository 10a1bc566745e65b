"""Files written for dora 0.1 to 0.5 run, with one hint for each old spelling."""

import json
import re

import pytest

REPORTER = """
import json, os, sys
import dora

node = dora.Node()
variables = {name: value for name, value in os.environ.items() if name.startswith("OLD_")}
print(json.dumps({"args": sys.argv[1:], "env": variables, "file": node.dataflow_descriptor()}))
"""


def hints(run):
    return re.findall(r'warning: [^"]*"(.*)".* is from an older dora', run.text)


def run_file(flow, text):
    flow.write("report.py", REPORTER)
    flow.write("flow.yml", text)
    return flow.run()


def report_of(run, node):
    (line,) = run.printed(node)
    return json.loads(line)


def test_every_form_of_custom_runs(flow):
    run = run_file(
        flow,
        """
        communication:
          zenoh: {prefix: /example}
        daemon_config: Tcp
        nodes:
          - id: oldest
            custom:
              run: report.py  it's "two words"
              env: {OLD_A: 1}
          - id: older
            env: {OLD_A: outer, OLD_B: outer}
            custom:
              source: report.py
              args: --n 'two words'
              envs: {OLD_B: inner, OLD_C: inner}
              working_directory: absent
          - id: old
            custom: {path: report.py, source: Local}
        """,
    )
    assert hints(run) == ["communication", "daemon_config", "custom", "working_directory"]
    oldest, older, old = (report_of(run, node) for node in ("oldest", "older", "old"))
    assert (oldest["args"], oldest["env"]) == (["it's", '"two', 'words"'], {"OLD_A": "1"})
    assert older["args"] == ["--n", "'two", "words'"]
    assert older["env"] == {"OLD_A": "outer", "OLD_B": "inner", "OLD_C": "inner"}
    assert [node["path"] for node in old["file"]["nodes"]] == ["report.py"] * 3
    assert not re.search("custom|communication|source", json.dumps(old["file"]))


def test_unstable_keys_and_any_variable_in_a_path(flow):
    flow.env["SCRIPT"] = "report"
    run = run_file(
        flow,
        """
        _unstable_debug: {publish_all_messages_to_zenoh: true}
        nodes:
          - {id: a, path: $SCRIPT.py, _unstable_deploy: {machine: arm}}
          - {id: b, path: "${NOT_SET:-report}.py", _unstable_deploy: {machine: base}}
        """,
    )
    assert hints(run) == ["_unstable_debug", "SCRIPT", "_unstable_deploy"]
    assert run.text.count("every node runs on this machine") == 1
    file = report_of(run, "b")["file"]
    assert file["debug"] == {"enable_debug_inspection": True}
    assert [node["deploy"] for node in file["nodes"]] == [{"machine": "arm"}, {"machine": "base"}]


def test_old_port_ids_carry_messages(flow):
    @flow.node(outputs=["/observations/qpos", "左 arm"])
    def robot(node):
        node.send_output("/observations/qpos", b"a")
        node.send_output("左 arm", b"b")

    @flow.node(inputs={"/qpos": "robot//observations/qpos", "arm:0": "robot/左 arm"})
    def policy(node):
        print(sorted(event["id"] for event in node if event["type"] == "INPUT"))

    run = flow.run()
    assert run.printed("policy") == ["['/qpos', 'arm:0']"]
    assert hints(run) == ["/observations/qpos"]


def test_a_false_space_in_run_is_pointed_out(flow):
    flow.write("flow.yml", r'nodes: [{id: a, custom: {run: "a.py\u00a0--fast"}}]')
    run = flow.command(flow.dora, "validate", "flow.yml").finish()
    assert "space in this command does not separate words" in run.text


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ("path: a, custom: {source: b}", 'this sets "path", and so does line 1; remove one'),
        ("outputs: [a], custom: {source: b, outputs: [b]}", 'this sets "outputs"'),
        ("custom: {run: a b, args: c}", 'this sets "args"'),
        ("path: a, deploy: {}, _unstable_deploy: {}", 'this sets "deploy"'),
        ("custom: a.py", '"custom" must be a map'),
        ("custom: {run: ' '}", "this node has no path"),
        ("custom: {source: a, ouputs: [o]}", 'did you mean "outputs"?'),
        ("custom: {source: a, envs: [A]}", '"envs" must be a map'),
        ("custom: {path: a, source: Remote}", "a source is Local or !GitBranch"),
        ("custom: {path: a, source: !GitBranch {rev: a}}", "this source has no repo"),
        ("custom: {path: a, source: !GitBranch {repo: r, rev: !Twig a}}", 'unknown tag "!Twig"'),
        ("custom: {module: m.yml}", '"module" cannot stand here'),
        ('path: a, outputs: ["a\\nb"]', "cannot be an id"),
    ],
)
def test_a_mistake_in_an_old_spelling_is_told_once(flow, keys, error):
    flow.write("flow.yml", f"nodes: [{{id: a, {keys}}}]")
    run = flow.command(flow.dora, "validate", "flow.yml").finish(1)
    (told,) = re.findall(r"^flow.yml:1:\d+: (?!warning)(.*)", run.text, re.MULTILINE)
    assert error in told


def test_arguments_in_custom_are_split_as_they_were_then(flow):
    flow.add("a", custom={"source": "printf", "args": '[%s] {"a":1} #x b'})
    assert flow.run().printed("a") == ['[{"a":1}][#x][b]']
