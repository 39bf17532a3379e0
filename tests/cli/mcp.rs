//! The MCP server, with the official TypeScript SDK as its client.

use crate::support::{Django, Lab, Site, repository};

#[test]
fn the_tool_list_is_small_and_plain_and_has_scripts_only_when_asked() {
    let lab = Lab::new().with("REENACT_PLAYWRIGHT", repository("node_modules/playwright-core").to_str().unwrap());
    lab.node(
        &[],
        r"const plain = await mcp();
        const { tools } = await plain.client.listTools();
        const names = tools.map((tool) => tool.name);
        for (const name of ['navigate', 'snapshot', 'takeover', 'release_control', 'record_start', 'verify', 'replay'])
          assert(names.includes(`browser_${name}`), name);
        const listed = JSON.stringify(tools);
        assert(listed.length < 17_000, `${listed.length} bytes`);
        assert.doesNotMatch(listed, /\$ref|oneOf|anyOf|allOf/);
        for (const tool of tools) assert(tool.description, tool.name);
        assert((await plain.call('execute', { code: '1' })).isError);
        assert.equal(await (await mcp('--allow-scripts')).ok('execute', { code: 'page.url()' }), 'about:blank');",
    );
}

#[test]
fn an_agent_records_verifies_and_replays_the_access_review() {
    let django = Django::start("5.2", &["bob"]);
    let fresh = Django::start("5.2", &["bob"]);
    Lab::new().with("REENACT_SECRET_PASSWORD", Django::PASSWORD).node(
        &[&django.url("/admin/"), Django::PASSWORD, &fresh.url("")],
        r#"const { ok } = await mcp('--session', 'review');
        const ref = async (name) => (await ok('snapshot')).split('\n').find((line) => line.includes(`"${name}"`) && line.includes('@v')).match(/@v\d+:e\d+/)[0];
        await ok('record_start', { name: 'review' });
        await ok('navigate', { url: args[0] });
        await ok('fill', { target: '#id_username', text: 'admin' });
        assert(!(await ok('fill', { target: '#id_password', text: args[1] })).includes(args[1]));
        for (const name of ['Log in', 'Users', 'bob']) await ok('click', { target: await ref(name) });
        await ok('uncheck', { target: await ref('Staff status') });
        await ok('click', { target: await ref('Save') });
        await ok('assert', { checks: [{ kind: 'text_visible', text: 'changed successfully' }] });
        await ok('record_stop', { output: 'review.zip' });
        await ok('verify', { bundles: ['review.zip'] });
        await ok('replay', { inputs: ['review.zip'], base_url: args[2] });"#,
    );
    assert_eq!([&django.staff()["bob"], &fresh.staff()["bob"]], [false, false]);
}

#[test]
fn a_screenshot_is_an_image_and_an_error_says_what_to_try() {
    let site = Site::new();
    Lab::new().node(
        &[&site.page("/", "<button>Go</button>")],
        r"const { ok, call } = await mcp();
        await ok('navigate', { url: args[0] });
        const { content } = await call('screenshot');
        assert.deepEqual(content.map((part) => [part.mimeType, part.data.slice(0, 4)]), [['image/jpeg', '/9j/']]);
        const mistakes = [
          ['click', { target: '@v9:e9' }, /browser_snapshot/],
          ['click', {}, /missing field `target`/],
          ['click', { selector: 'button' }, /takes no .selector.[^]*target/],
          ['wait_for', { condition: 'text_visible', value: 'Never', timeout: 50 }, /timed out after 50 ms/],
        ];
        for (const [name, input, expected] of mistakes) {
          const { isError, content } = await call(name, input);
          assert(isError);
          assert.match(content[0].text, expected);
        }",
    );
}

#[test]
fn the_timeline_and_the_annotations_notify_their_subscribers() {
    Lab::new().node(
        &[],
        r"const { ResourceUpdatedNotificationSchema } = await import('@modelcontextprotocol/sdk/types.js');
        const { client } = await mcp();
        const uris = (await client.listResources()).resources.map((resource) => resource.uri);
        assert.deepEqual(uris, ['reenact://timeline', 'reenact://annotations']);
        const waiting = new Set(uris);
        const told = new Promise((done) => client.setNotificationHandler(ResourceUpdatedNotificationSchema, ({ params }) => {
          if (waiting.delete(params.uri) && !waiting.size) done();
        }));
        for (const uri of uris) await client.subscribeResource({ uri });
        await reenact('annotate', 'Look here');
        await told;
        for (const uri of uris) assert.match((await client.readResource({ uri })).contents[0].text, /Look here/);
        await assert.rejects(client.readResource({ uri: 'reenact://nothing' }), /list the resources/);",
    );
}
