"""Every post here is invented. The archives have the layouts of the real repositories."""

import hashlib
import io
import json
import tarfile
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import polars as pl
import pytest
from jobs import job_of

from microseg.corpus import download, social
from microseg.corpus.download import Fetcher, UnavailableError
from microseg.corpus.marked import join_marks
from microseg.corpus.social import REPOSITORIES, fetch_social
from microseg.corpus.social_text import clean_posts
from microseg.pipeline.dry_run import forecast
from microseg.pipeline.plan import draft_plan, make_plan
from microseg.pipeline.workspace import Workspace


def titles(*texts):
    return json.dumps([{"url": "/某处", "title": text} for text in texts])


TOPICS = {"raw/2021-03-09.json": titles("今天下雨", "明天放晴")}
LAYOUTS = {
    "weibo-topics": (
        {"raw/2021-04-01.json": titles("明天放晴", "后天刮风"), **TOPICS, "raw/2026-08-01.json": titles("太晚了")},
        [("今天下雨", "2021-03"), ("明天放晴", "2021-03"), ("后天刮风", "2021-04")],
    ),
    "zhihu-questions": (
        {"raw/2022-06-10.json": titles("猫为什么 打盹？"), "archives/2022-06-10.md": "不读"},
        [("猫为什么 打盹？", "2022-06")],
    ),
    "v2ex": (
        {
            "raw/2023-03-15.json": json.dumps(
                [
                    {"node": {"title": "节点"}, "title": "求推荐键盘", "content": "预算不多\r\n\r\n要安静"},
                    {"title": "如题\ud83d", "content": None},
                ]
            )
        },
        [(text, "2023-03") for text in ("求推荐键盘", "预算不多", "要安静", "如题")],
    ),
    "video-titles": (
        {
            "raw/bilibili/2026-05-01.json": titles("小猫学游泳"),
            "raw/douyin/2025-12-31.json": titles("太早了"),
            "raw/douyin/2026-04-30.json": titles("小狗学滑板"),
            "raw/kuaishou/2026-01-01.json": titles("小猫学游泳"),
            "raw/weread/2026-01-01.json": titles("别的网站"),
        },
        [("小猫学游泳", "2026-01"), ("小狗学滑板", "2026-04")],
    ),
    "bilibili-comments": (
        {
            "data/bilibili2019Eve_commentdata.json": json.dumps({"date": ["2020-01-01"], "text": ["晚会不错[赞]"]}),
            "data/RunningIntoSea_commentdata.json": json.dumps({"text": ["歌真好听", "666"], "like": ["1", "0"]}),
        },
        [("歌真好听", None), ("晚会不错[赞]", None)],
    ),
    "tv-dialogue": (
        {
            "data/CPED/test_split.csv": '\ufeffTV_ID,Speaker,Utterance\r\n1,甲,"来了,坐 喝茶"\r\n',
            "data/CPED/train_split.csv": "TV_ID,Speaker,Utterance\n2,乙,不读\n",
        },
        [("来了,坐 喝茶", None)],
    ),
    "weibo-polls": (
        {
            "data/Weibo/test_src.txt": "你 几点 起床\n",
            "data/Weibo/test_conv.txt": "DIGIT 点 起\n还 没 睡\n",
            "data/Weibo/test_trg.txt": "不 读\n",
        },
        [("DIGIT点起", None), ("还没睡", None), ("你几点起床", None)],
    ),
    "weibo-replies": (
        {
            "data/toy_train.txt": "吃 了 吗 ？\t刚 吃 完\n走 吧\to k 啦\n",
            "data/toy_data.json": '{"valid": [["不 读"]]}',
        },
        [(text, None) for text in ("吃了吗？", "刚吃完", "走吧", "ok啦")],
    ),
}


def archive(files):
    """As GitHub makes it, in one folder. A file whose content is None is a link."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", pax_headers={"comment": "0" * 40}) as tar:
        for path, text in files.items():
            member, content = tarfile.TarInfo(f"repository-commit/{path}"), (text or "").encode()
            member.size = len(content)
            if text is None:
                member.type, member.linkname = tarfile.SYMTYPE, "2021-03-09.json"
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        breaks_off = len(self.server.asked) <= self.server.breaks
        self.send_response(200)
        self.send_header("Content-Length", str(len(self.server.body)))
        self.end_headers()
        self.wfile.write(self.server.body[: -1 if breaks_off else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body, server.asked, server.breaks = archive(TOPICS), [], 0
        url = social.ARCHIVE_URL.replace("https://codeload.github.com", f"http://127.0.0.1:{server.server_port}")
        assert url.startswith("http://127.0.0.1:")
        monkeypatch.setattr(social, "ARCHIVE_URL", url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def workspace(tmp_path):
    """Its recipe takes weibo-topics as raw text."""
    (tmp_path / "own.txt").write_text("你 在 说 什么\n" * 10, "utf-8")
    (tmp_path / "recipe.toml").write_text("""
        sources.own.files = ["own.txt"]
        dictionaries.default.packaged = false
        corpus = { sources = ["own"], rhos = [0] }
        evaluate = { sets = ["validation"], peers = [] }
        models.crf.rho = 0
        models.fast = { rho = 0, distil = { teacher = "crf", raw = ["weibo-topics"] } }
    """)
    (tmp_path / "data").mkdir()
    return Workspace(tmp_path, tmp_path / "storage", tmp_path / "data")


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def raw_text(workspace):
    with job_of(workspace) as job:
        [folder] = job.build([step for step in job.plan.steps if step.name == "text-weibo-topics"])
    return pl.read_parquet(folder / "text.parquet")["text"].to_list()


@pytest.mark.parametrize("source", REPOSITORIES)
def test_each_source_is_extracted_from_its_commit_and_nothing_else_is_kept(server, tmp_path, source):
    server.body, repository = archive(LAYOUTS[source][0]), REPOSITORIES[source]
    posts = pl.read_parquet(fetch_social(source, Fetcher(tmp_path)))
    assert (posts.schema, posts.rows()) == ({"text": pl.String, "month": pl.String}, LAYOUTS[source][1])
    assert server.asked == [f"/{repository.name}/tar.gz/{repository.commit}"]
    assert files(tmp_path) == [tmp_path / "social" / f"{source}.parquet"]


@pytest.mark.parametrize(
    ("post", "lines"),
    [
        (" 早上\u3000 好\t啊 \r\n\r\nhello\n再见", ["早上 好 啊", "再见"]),
        ("问 @小_明-2，还有@bob. 别 @ 我", ["问 @某人，还有@某人. 别 @ 我"]),
        ("见[这里]( http://a.test/t/12345678?sessionid=@b)再说", ["见[这里]( https://example.com/a再说"]),
        ("打 5550100\n写给 a@b.test\n加我 aGVsbG8gdGhlcmU=\n微信：abc\n微信花了 123456 元", ["微信花了 123456 元"]),
        ("长" * 1001, []),
    ],
)
def test_posts_are_cut_into_lines_masked_and_sifted(post, lines):
    assert clean_posts([post]).to_list() == lines


@pytest.mark.parametrize("source", REPOSITORIES)
def test_cleaning_neither_drops_nor_alters_a_real_post(data, source):
    posts = pl.read_parquet(data / "social" / f"{source}.parquet")["text"].head(50_000).to_list()
    assert clean_posts(posts).equals(pl.Series(posts))


def test_a_source_is_downloaded_once_and_again_when_cut_short_or_of_another_commit(server, tmp_path, monkeypatch):
    path = fetch_social("v2ex", Fetcher(tmp_path))
    assert (fetch_social("v2ex", Fetcher(tmp_path, offline=True)), len(server.asked)) == (path, 1)
    path.write_bytes(path.read_bytes()[:-20])
    assert (pl.read_parquet(fetch_social("v2ex", Fetcher(tmp_path))).height, len(server.asked)) == (2, 2)
    monkeypatch.setitem(REPOSITORIES, "v2ex", REPOSITORIES["v2ex"]._replace(commit="later"))
    fetch_social("v2ex", Fetcher(tmp_path))
    assert server.asked[-1].endswith("/later")


def test_an_archive_that_breaks_off_is_asked_for_again(server, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "CHUNK_BYTES", 16)
    server.breaks = 1
    assert (pl.read_parquet(fetch_social("v2ex", Fetcher(tmp_path))).height, len(server.asked)) == (2, 2)


def test_odd_files_are_counted_and_links_and_stray_paths_are_passed_over(server, tmp_path, capsys):
    odd = {"raw/2021-03-10.json": "", "raw/2021-03-11.json": "null", "raw/2021-03-12.json": None}
    server.body = archive(TOPICS | odd | {"../../raw/2021-03-13.json": titles("不读")})
    path = fetch_social("weibo-topics", Fetcher(tmp_path / "downloads"))
    assert (pl.read_parquet(path).height, files(tmp_path)) == (2, [path])
    assert "skipped 2 file(s) in another layout, such as raw/2021-03-10.json" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"<html>Sign in to this network</html>", "is damaged"),
        (archive(TOPICS)[:-30], "is damaged"),
        (archive(TOPICS)[:-8] + bytes(8), "is damaged"),
        (archive({"README.md": "空"}), "holds no posts"),
    ],
    ids=["a web page", "cut short", "a wrong sum", "another layout"],
)
def test_a_useless_archive_keeps_nothing_and_says_why(server, tmp_path, body, cause):
    server.body = body
    with pytest.raises(UnavailableError, match=rf"social/v2ex\.parquet could not be downloaded .*{cause}.*--data"):
        fetch_social("v2ex", Fetcher(tmp_path))
    assert files(tmp_path) == []


@pytest.mark.parametrize("limit", ["MAX_ARCHIVE_BYTES", "MAX_UNPACKED_BYTES", "MAX_FILE_BYTES"])
def test_sizes_are_bounded(server, tmp_path, monkeypatch, limit):
    monkeypatch.setattr(social, limit, 50)
    with pytest.raises(UnavailableError, match="more than 50 bytes"):
        fetch_social("v2ex", Fetcher(tmp_path))
    assert files(tmp_path) == []


@pytest.mark.parametrize("has_folder", [True, False])
def test_a_recipe_gets_a_source_that_no_data_folder_has(server, workspace, has_folder):
    assert raw_text(workspace if has_folder else replace(workspace, data=None)) == ["今天下雨", "明天放晴"]
    assert files(workspace.storage / "downloads") == [workspace.storage / "downloads/social/weibo-topics.parquet"]
    assert (len(server.asked), files(workspace.data)) == (1, [])


def test_a_data_folders_own_copy_wins(server, workspace):
    fetch_social("weibo-topics", Fetcher(workspace.storage / "downloads"))
    (workspace.data / "social").mkdir()
    pl.DataFrame({"text": ["自己的"]}).write_parquet(workspace.data / "social" / "weibo-topics.parquet")
    assert (raw_text(workspace), len(server.asked)) == (["自己的"], 1)


def test_offline_says_how_to_supply_the_source(server, workspace):
    with pytest.raises(UnavailableError, match=r"weibo-topics\.parquet is not here and downloads are off.*--data"):
        make_plan("run", None, replace(workspace, offline=True))
    assert server.asked == []


@pytest.mark.parametrize("has_folder", [True, False])
def test_a_dry_run_downloads_nothing(server, workspace, has_folder):
    plan = draft_plan("run", None, workspace if has_folder else replace(workspace, data=None))
    why = {step.name: step.why for step in forecast(plan)}
    assert why["text-weibo-topics"][0].endswith("has yet to be fetched")
    assert (server.asked, workspace.storage.exists()) == ([], False)


def test_marks_find_their_extracted_passage_and_the_rest_are_counted(server, tmp_path):
    passages = [hashlib.sha256(post.encode()).hexdigest()[:16] for post in ("今天下雨", "删掉的帖子")]
    marks = tmp_path / "marks.tsv"
    rows = [f"v2ex\t{passage}\t0\t2\tslang\t今日\n" for passage in passages]
    marks.write_text("source\tpassage\tstart\tend\tlabel\tformal\n" + "".join(rows), "utf-8")
    join_marks(tmp_path, marks=marks, sources={"v2ex": [fetch_social("v2ex", Fetcher(tmp_path))]})
    assert pl.read_parquet(tmp_path / "marks.parquet")["text"].to_list() == ["今天下雨"]
    assert json.loads((tmp_path / "missing.json").read_text()) == {"v2ex": 1}
