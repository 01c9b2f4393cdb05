// SPDX-License-Identifier: GPL-2.0-only
// usage: node trace_processor.js FOLDER <REQUESTS >REPLIES
//
// Stands in for the browser in whose worker Perfetto's engine expects to run.
/* eslint-env node */
"use strict";

const fs = require("fs");
const vm = require("vm");

const read = name => fs.readFileSync(`${process.argv[2]}/${name}`);
const replies = [];
const port = { postMessage: reply => replies.push(reply) };

Object.assign(global, {
	self: global,
	location: { href: "" },
	importScripts: () => undefined,
	XMLHttpRequest: class {
		open(method, name) {
			this.response = read(name);
		}

		send() {}
	},
});
vm.runInThisContext(read("engine_bundle.js").toString());
global.onmessage({ data: port });
// By then the engine is ready. It answers before it returns.
process.once("beforeExit", () => {
	port.onmessage({ data: new Uint8Array(fs.readFileSync(0)) });
	process.stdout.write(Buffer.concat(replies));
});
