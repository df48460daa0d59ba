"""What an assistant's entry holds that must not be stored."""

from support.assistants import service


def test_secrets_written_into_a_request_are_not_stored_and_its_other_words_are(team):
    keys = ["k7Hq2mZx90Lp4Rt", "b3Vn8cWd51Yh6Ke", "u9Js4aFg27Xq0Mz"]
    with service(lambda request: (400, "text/plain", " ".join(keys))) as url:
        http = {
            "url": f"{url}/?mode=without-reranker&sig={keys[0]}",
            "headers": {"Authorization": f"Bearer {keys[1]}"},
            "body": {"q": "{{QUESTION}}", "login": {"token": keys[2]}},
        }
        done = team.configure(models={"without-reranker": {"http": http}})("run", "-n", 1)

    stored = str(team.rows("SELECT model, error, settings FROM trials JOIN runs USING (run_id)"))
    assert [key for key in keys if key in stored + done.stdout + done.stderr] == []
    assert stored.startswith("[('without-reranker', ")
