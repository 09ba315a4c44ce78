use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use hullcut_tests::desk::{Desk, Ended, Files, SMALL};
use hullcut_tests::{Client, Stack, free_address};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

fn submit(desk: &Desk, client: &Client, line: &str) -> Ended {
    Ended::of(&mut client.lend_to(desk.command(&format!("submit {line}"))))
}

/// Starts a submission, and returns with its job's id as soon as that is printed.
fn start_waiting(desk: &Desk, client: &Client) -> (Child, String) {
    let mut command = client.lend_to(desk.command("submit capture --out result --method em"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    (child, line.strip_prefix("Job ").expect(&line).to_owned())
}

/// The report holds timings, and the manifest is no part of a result.
fn repeatable_files(desk: &Desk, dir: &str) -> Files {
    let mut files = desk.files(dir);
    assert!(files.remove("report.json").is_some() && files.len() > 6);
    files.remove(".hullcut-files");
    files
}

#[test]
fn an_upload_or_a_capture_in_s3_gives_the_files_that_segment_writes() {
    let (stack, desk) = (Stack::start(), Desk::with_capture());
    let _worker = stack.start_worker();
    let mut rig = desk.json("capture/rig.json");
    let awkward = "caméra 1 #50%+";
    rig["cameras"][1]["name"] = json!(awkward);
    desk.write("capture/rig.json", rig.to_string());
    for folder in ["capture/images", "capture/plates"] {
        let [from, to] = ["cam1", awkward].map(|name| desk.path(&format!("{folder}/{name}.jpg")));
        fs::rename(from, to).unwrap();
    }
    stack.garage.put_folder(&desk.path("capture"), "s3://captures/day1/still/");

    let options = "--method em --seed 4 --export colmap";
    desk.run(&format!("segment capture --out local {options}")).ok();
    for (capture, out) in [("capture", "uploaded"), ("s3://captures/day1/still/", "stored")] {
        let summary =
            submit(&desk, &stack.client, &format!("{capture} --out {out} {options}")).ok();
        assert!(summary.starts_with("Segmented 6 views"), "{summary}");
        assert!(repeatable_files(&desk, out) == repeatable_files(&desk, "local"), "{capture}");
    }
}

#[test]
fn a_take_shared_by_two_workers_gives_the_masks_that_segment_writes() {
    let (stack, desk) = (Stack::start(), Desk::empty());
    let _workers = [stack.start_worker(), stack.start_worker()];
    desk.run(&format!("sample take {SMALL} --frames 12 --subjects 2")).ok();
    let options = "--method em --chunk-frames 4";
    desk.run(&format!("segment take --out local {options}")).ok();
    let summary = submit(&desk, &stack.client, &format!("take --out remote {options}")).ok();
    assert!(summary.starts_with("Segmented 12 frames of 6 views"), "{summary}");
    for folder in ["masks", "labels"] {
        let [local, remote] = ["local", "remote"].map(|dir| desk.files(&format!("{dir}/{folder}")));
        assert!(local.len() == 6 * 12 && local == remote, "{folder}");
    }
}

#[test]
fn a_job_can_be_left_and_collected_later_and_a_preset_fills_in_its_options() {
    let (stack, desk) = (Stack::start(), Desk::with_capture());
    let client = &stack.client;
    let preset = json!({"options": {"method": "em", "seed": 9, "iterations": 3}});
    let put = client.request(reqwest::Method::PUT, "/v1/presets/stage").json(&preset);
    assert!(put.send().unwrap().status().is_success());

    let flags = "--no-wait --preset stage --seed 0 --label shot=12 --priority -5";
    let id = submit(&desk, client, &format!("capture {flags}")).ok();
    let job = client.job(id.trim());
    assert_eq!((&job["labels"], &job["priority"]), (&json!({"shot": "12"}), &json!(-5)));

    let _worker = stack.start_worker();
    submit(&desk, client, &format!("--job {id} --out result")).ok();
    let options = &desk.json("result/report.json")["options"];
    assert_eq!((&options["seed"], &options["iterations"]), (&json!(0), &json!(3)));
}

#[test]
fn ctrl_c_cancels_the_job_but_a_restart_of_the_api_does_not() {
    let (mut stack, desk) = (Stack::start(), Desk::with_capture());
    let (child, id) = start_waiting(&desk, &stack.client);
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(Ended::from(child.wait_with_output().unwrap()).status, Some(130));
    assert_eq!(stack.client.job(&id)["state"], "cancelled");
    assert!(!desk.path("result").exists());

    let (child, _) = start_waiting(&desk, &stack.client);
    stack.restart_api("");
    let _worker = stack.start_worker();
    Ended::from(child.wait_with_output().unwrap()).ok();
    assert_eq!((desk.files("result/masks").len(), stack.client.list("/v1/jobs").len()), (6, 2));
}

#[test]
fn mistakes_are_named_and_leave_no_result() {
    let (stack, desk) = (Stack::start(), Desk::with_capture());
    let (client, _worker) = (&stack.client, stack.start_worker());
    desk.write("papers/contract.txt", "private");
    submit(&desk, client, "papers --out result").refused(&["papers"]);
    assert_eq!(stack.sql("SELECT count(*) FROM uploads"), "0");

    submit(&desk, &stack.client_with("hc_guess"), "capture --out result").refused(&["401"]);
    submit(&desk, client, "s3://store/results/ --out result").refused(&["403"]);
    submit(&desk, client, "capture --out result --preset nowhere").refused(&["nowhere"]);
    submit(&desk, client, "s3://captures/typo/ --out result").refused(&["no files at"]);
    desk.run(&format!("sample empty --subjects 0 {SMALL}")).ok();
    submit(&desk, client, "empty --out result --method em").refused(&["no subject"]);

    let nobody = format!("http://{}", free_address());
    let unreached = submit(&desk, &Client::new(&nobody, "key"), "capture --out result");
    assert!(unreached.status == Some(1) && unreached.stderr.contains(&nobody), "{unreached:?}");
    assert!(!desk.path("result").exists());
}

#[test]
fn the_cause_of_a_retry_is_shown_while_waiting() {
    let (stack, desk) = (Stack::start(), Desk::with_capture());
    let (mut child, _) = start_waiting(&desk, &stack.client);
    stack.sql("UPDATE jobs SET error = '{\"code\": \"io\", \"message\": \"the disk is full\"}'");
    let (sender, said) = std::sync::mpsc::channel();
    let lines = BufReader::new(child.stderr.take().unwrap()).lines();
    std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
    let line = said.recv_timeout(std::time::Duration::from_secs(60));
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(line.unwrap(), "The job will be tried again: the disk is full");
}
