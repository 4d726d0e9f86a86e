// Indexes, searches and drills down through the sidecar, and prints what it saw.
// Usage: node topics.mjs URL INDEX < documents.json
import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { Client } from "@opensearch-project/opensearch";

const [node, index] = process.argv.slice(2);
const documents = JSON.parse(readFileSync(0, "utf8"));
const client = new Client({ node, compression: "gzip", suggestCompression: true });

// A streamed bulk goes chunked and gzipped.
const lines = documents.map((document, id) => `{"index":{"_id":"${id}"}}\n${JSON.stringify(document)}\n`);
const bulk = await client.bulk({ index, body: Readable.from(lines), refresh: true });

const query = { match: { body: "jaguar" } };
const body = { query, aggs: { topics: { shoc: {} } } };
const found = await client.search({ index, body });
const [first] = found.body.aggregations.topics.buckets;
const inside = await client.count({ index, body: { query: first.shoc.value.filter } });
const batch = await client.msearch({ body: [{ index }, body] });
const refused = await client.search({ index, body: { aggs: { t: { shoc: { size: 0 } } } } }).catch((error) => error);

console.log(
  JSON.stringify({
    indexed: bulk.body.items.length,
    found: found.body,
    inside: inside.body.count,
    batched: batch.body.responses[0],
    refused: [refused.statusCode, refused.message],
  }),
);
await client.close();
