//! Faults of the network between the service and a database that itself stays up.

use hullcut_tests::{Relay, Stack, free_address, wait_until};
use serde_json::json;

use crate::studio::{STILL, freeze_engine, job_of, with_still};

#[test]
fn sweeping_and_webhooks_go_on_after_every_connection_has_fallen_silent() {
    let nobody = free_address().to_string();
    let mut stack = Stack::start_with(&[("HULLCUT_WEBHOOK_HOSTS", &nobody)]);
    let relay = Relay::to(&stack.postgres.url());
    for query in ["UPDATE garbage", "UPDATE outbox", "DELETE FROM uploads"] {
        relay.fall_silent_at(query);
    }
    stack.restart_api(&format!("--database-url {} --database-connections 3", relay.url));
    wait_until("the connections to fall silent", || relay.has_fallen_silent());
    stack.wait_until_ready();

    let client = &stack.client;
    let upload = client.post("/v1/uploads", json!({})).json(201);
    let path = format!("/v1/uploads/{}", upload["id"].as_str().unwrap());
    client.put(&format!("{path}/files/rig.json"), "{}").json(204);
    client.delete(&path).json(204);
    let id = client.submit(json!({"capture": STILL, "webhook_url": format!("http://{nobody}/")}));
    client.post(&format!("/v1/jobs/{id}/cancel"), json!({})).json(200);

    wait_until("the sweep", || stack.garage.paths("s3://store/uploads").is_empty());
    stack.api.wait_for_log("webhook retried", 1);
}

#[test]
fn publishing_goes_on_after_its_connection_has_fallen_silent() {
    let stack = with_still(Stack::start());
    let relay = Relay::to(&stack.postgres.url());
    relay.fall_silent_at("INSERT INTO artifacts");
    let _worker = stack.start_worker_with(&format!("--database-url {}", relay.url));
    let job = stack.client.wait_for_state(&stack.client.submit(job_of(STILL)), "succeeded");
    assert!(relay.has_fallen_silent() && job["retries"] == 0, "{job}");
}

#[test]
fn the_first_worker_back_after_an_outage_leaves_the_others_time_to_renew() {
    let stack = with_still(Stack::start());
    let relays = [(); 2].map(|()| Relay::to(&stack.postgres.url()));
    let start = |relay: &Relay| {
        stack.start_worker_with(&format!("--lease-seconds 12 --database-url {}", relay.url))
    };
    let busy = start(&relays[0]);
    let engine = freeze_engine(&stack, &busy);
    let id = stack.client.submit(job_of(STILL));
    busy.wait_for_log("computing", 2);

    relays.iter().for_each(Relay::cut);
    let _idle = start(&relays[1]);
    wait_until("the lease to run out", || {
        stack.sql("SELECT leased_until < now() FROM tasks") == "t"
    });
    relays[1].mend();
    wait_until("the idle worker to be back", || relays[1].requests().contains("SET jit"));
    let back_at = stack.sql("SELECT now()");
    wait_until("it to have looked for lost workers twice", || {
        stack.sql(&format!("SELECT now() > timestamptz '{back_at}' + interval '2 s'")) == "t"
    });
    relays[0].mend();
    drop(engine);
    assert_eq!(stack.client.wait_for_state(&id, "succeeded")["retries"], 0);
}
