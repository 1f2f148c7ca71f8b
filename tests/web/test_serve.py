import signal
import subprocess
import sys
import time

import httpx

from photolore.web import server


def test_serve_indexes_while_it_serves_and_stops_at_ctrl_c(folder, library):
    (folder / "rocket.jpg").rename(folder / "skip-me.jpg")
    command = [sys.executable, "-m", "photolore", "serve", folder, "--port", "0", "--scans"]
    command += ["--exclude", "skip-*", "--read-only", "--proxy-host", "Photos.Example"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process, httpx.Client(trust_env=False) as client:
        try:
            link = process.stdout.readline().split()[1]
            assert link.startswith("http://127.0.0.1:")
            assert process.stdout.readline().startswith("or https://Photos.Example/?token=")
            client.base_url, client.timeout = link.split("?")[0], 300
            assert "<title>photolore" in client.get(link, follow_redirects=True).text
            while (progress := client.get("/api/progress").json())["job"]["running"]:
                time.sleep(0.1)
            assert progress["read_only"] and progress["job"]["outcome"] == "Files: 2 new."
            assert client.get("/api/status").json()["folders"][0]["scans"]
            known = {"Host": "photos.example", "Authorization": f"Bearer {link.split('=')[1]}"}
            assert client.get("/api/find", headers=known).json()["count"] == 2
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read() and process.wait() == 0


def test_mistakes_are_reported_before_it_serves(run, folder, monkeypatch):
    assert "Name a folder" in run("serve", status=2).stderr
    assert "no folder" in run("serve", folder / "absent", status=1).stderr
    assert "--proxy-host takes" in run("serve", folder, "--proxy-host", "", status=2).stderr
    with server.listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        assert "another --port" in run("serve", folder, "--port", port, status=1).stderr
    monkeypatch.setenv("PHOTOLORE_TOKEN", "short")
    assert "16 or more" in run("serve", folder, status=2).stderr


def test_a_taken_default_port_gives_way_to_a_free_one(monkeypatch):
    with server.listen("127.0.0.1", 0) as taken:
        monkeypatch.setattr(server, "DEFAULT_PORT", taken.getsockname()[1])
        with server.listen("127.0.0.1", None) as listener:
            assert server.address(listener) != server.address(taken)


def test_stopping_ends_a_job_at_its_next_report(serve):
    jobs = serve().site.jobs

    def endless():
        while True:
            jobs.note("Counting", 1, None)
            time.sleep(0.001)

    jobs.start("Counting", endless)
    jobs.stop()
    assert not jobs.job.running and jobs.job.outcome.startswith("Stopped")
