//! Downloading results.

use hullcut_tests::{Garage, Service, Stack, files_below, wait_until};
use serde_json::json;

use crate::studio::{Files, STILL, Studio, events, job_of, quick, with_still};

fn unzip(bytes: Vec<u8>) -> Files {
    let dir = tempfile::tempdir().unwrap();
    zip::ZipArchive::new(std::io::Cursor::new(bytes)).unwrap().extract(&dir).unwrap();
    files_below(dir.path())
}

#[test]
fn links_the_api_and_the_zip_give_the_same_files() {
    let studio = Studio::open("downloads");
    let (client, id) = (&studio.client, studio.finish(job_of(STILL)));
    // No small capture has a file that needs a multipart upload, and is streamed into the zip.
    let (path, large) = ("vidéo #1+2.bin", Vec::from_iter((0..17 << 20).map(|n| (n % 251) as u8)));
    let attempt = studio.sql(&format!(
        "INSERT INTO artifacts SELECT job_id, attempt_id, {}, '{path}' FROM outputs
        WHERE job_id = '{id}' RETURNING attempt_id",
        large.len()
    ));
    studio.garage.put(&format!("s3://store/results/{attempt}"), path, &large);

    let listed = client.list(&format!("/v1/jobs/{id}/artifacts?limit=3"));
    assert!(listed[0]["url"].as_str().unwrap().starts_with(&studio.garage.endpoint()));

    let files = client.files(&id, "");
    assert!(listed.iter().map(|artifact| &artifact["path"]).eq(files.keys()));
    assert!(files[path] == large);
    for (path, bytes) in &files {
        let path = path.replace('#', "%23");
        assert!(client.get(&format!("/v1/jobs/{id}/artifacts/{path}")).bytes == *bytes);
    }
    assert!(unzip(client.get(&format!("/v1/jobs/{id}/archive")).bytes) == files);
    assert!(
        unzip(client.get(&format!("/v1/jobs/{id}/archive?prefix=masks/")).bytes) == *studio.masks()
    );
    client.get(&format!("/v1/jobs/{id}/artifacts/masks")).refused(404, "not_found");
}

#[test]
fn a_store_in_a_folder_has_signed_links_and_never_sends_part_of_a_zip() {
    let stack = with_still(Stack::start_with(&[("HULLCUT_STORE", "store")]));
    let (client, _worker) = (&stack.client, stack.start_worker());
    let id = client.submit(job_of(STILL));
    client.wait_for_state(&id, "succeeded");
    assert_eq!(client.files(&id, "masks/").len(), 6);

    let listed = client.list(&format!("/v1/jobs/{id}/artifacts?prefix=report"));
    let url = listed[0]["url"].as_str().unwrap();
    for altered in [url.replace("report.json", "preview.jpg"), url.replace("expires=", "expires=9")]
    {
        client.fetch(&altered).refused(403, "invalid_link");
    }

    let results = stack.path("store/results");
    let report = files_below(&results).into_keys().find(|path| path.ends_with("report.json"));
    std::fs::remove_file(results.join(report.unwrap())).unwrap();
    let archive = client.request(reqwest::Method::GET, &format!("/v1/jobs/{id}/archive")).send();
    assert!(archive.and_then(|response| response.bytes()).is_err());

    client.delete(&format!("/v1/jobs/{id}")).json(204);
    client.fetch(url).refused(404, "not_found");
    wait_until("the result to be swept", || results.read_dir().unwrap().next().is_none());
}

#[test]
fn links_do_not_depend_on_temporary_credentials() {
    let mut stack = with_still(Stack::start());
    let (id, _worker) = (stack.client.submit(job_of(STILL)), stack.start_worker());
    stack.client.wait_for_state(&id, "succeeded");

    let mut api = stack.command("api --s3-aws-credential-chain");
    api.env_remove("HULLCUT_S3_ACCESS_KEY_ID").env_remove("HULLCUT_S3_SECRET_ACCESS_KEY").envs([
        ("AWS_ACCESS_KEY_ID", Garage::KEY_ID),
        ("AWS_SECRET_ACCESS_KEY", Garage::SECRET),
        ("AWS_SESSION_TOKEN", "ends-soon"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
    ]);
    stack.api.kill();
    stack.api = Service::start(&mut api);
    stack.wait_until_ready();
    let listed = stack.client.list(&format!("/v1/jobs/{id}/artifacts"));
    assert!(listed[0]["url"].as_str().unwrap().starts_with(&stack.client.base_url));
    assert_eq!(stack.client.files(&id, "masks/").len(), 6);
}

#[test]
fn a_batchs_zip_has_each_captures_newest_result_and_waits_for_a_rerun() {
    let stack = with_still(Stack::start());
    let (client, mut worker) = (&stack.client, stack.start_worker());
    let captures = [STILL, "s3://captures/día 2/", "s3://captures/missing/"];
    stack.garage.put_folder(&stack.path("captures/still"), captures[1]);
    let batch = client.create("/v1/batches", json!({"captures": captures, "options": quick()}));
    events(client, &format!("/v1/batches/{batch}/events"));
    let jobs = client.list(&format!("/v1/jobs?batch_id={batch}"));
    let [other, first] = [1, 2].map(|index| jobs[index]["id"].as_str().unwrap());
    let rerun = |id: &str, grow: u32| {
        client.create(&format!("/v1/jobs/{id}/rerun"), json!({"options": {"grow": grow}}))
    };
    let fixed = rerun(&rerun(first, 1), 2);
    client.wait_for_state(&fixed, "succeeded");
    wait_until("the queue to empty", || stack.sql("SELECT count(*) FROM tasks") == "0");
    worker.terminate();

    let path = format!("/v1/batches/{batch}/archive?prefix=masks/");
    let abandoned = rerun(&fixed, 3);
    assert!(client.get(&path).refused(409, "wrong_state").contains(&abandoned));
    client.post(&format!("/v1/jobs/{abandoned}/cancel"), json!({})).json(200);
    stack.add_project("stranger", &[]).get(&path).refused(404, "not_found");

    let mut files = unzip(client.get(&path).bytes);
    let summary = String::from_utf8(files.remove("summary.csv").unwrap()).unwrap();
    assert!(summary.contains(&fixed) && summary.contains("capture_not_found"), "{summary}");
    let below = |(folder, id)| {
        let files = client.files(id, "masks/").into_iter();
        files.map(move |(path, bytes)| (format!("{folder}/{path}"), bytes))
    };
    assert!(files == [("still", &*fixed), ("día 2", other)].into_iter().flat_map(below).collect());
    assert!(client.files(&fixed, "masks/") != client.files(first, "masks/"));

    let saved_as = &client.get(&format!("/v1/jobs/{other}/archive")).headers["content-disposition"];
    assert!(
        saved_as.to_str().unwrap().contains("filename*=UTF-8''d%C3%ADa%202%2D"),
        "{saved_as:?}"
    );
}
