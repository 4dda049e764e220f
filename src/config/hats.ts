import * as z from "zod";
import { agent } from "./agents.ts";
import { choice, count, key, list, mapping, matching, named, onOrOff } from "./values.ts";

export const HAT_ID = /^[A-Za-z][\w-]{0,59}$/;
export const TOPIC = /^(?=.{1,100}$)[\w:-]+(\.[\w:-]+)*$/;
export const TRIGGER = /^(?=.{1,100}$)([\w:-]+|\*)(\.([\w:-]+|\*))*$/;
export const MOST_HATS = 50;
const MOST_TOPICS = 50;

const topic = matching("an event's name, such as review.ready", TOPIC);
const trigger = matching("an event's name, in which * may stand for a whole part, such as review.*", TRIGGER);

function topics(item: typeof topic) {
  return list(item).refine(({ length }) => length <= MOST_TOPICS, `may hold at most ${MOST_TOPICS} events`);
}

const hat = mapping(
  {
    triggers: key(
      topics(trigger),
      "Events that wake it. `*` stands for one part of a name; a lone `*` matches any event",
    ),
    publishes: key(topics(topic), "Events with which it may end its turn. `story.done` hands the story to the gates"),
    instructions: key(matching("text", /^/), "Added to the story's prompt"),
    default: key(topic, "Published when the agent names no event", "its only event, if it has one"),
    max: key(count(1, 1000), "Its turns on one story. Past them, `<id>.exhausted` is published instead"),
    agent: key(agent, "Its own [agent](#agent)", "the main agent"),
    readOnly: key(onOrOff, "Throw its changes away", "`false`"),
    expect: key(
      choice(["red", "change"]),
      "What the harness must see before its event counts: a failing gate (`red`), or that the story has changed a file (`change`)",
    ),
  },
  "{triggers: [story.start], publishes: [story.done]}",
).meta({ title: "Hat" });

/** The keys that a preset shares with the config file. */
export const workflowKeys = {
  hats: key(
    named("hat", HAT_ID, "letters, digits, - and _", hat, "{reviewer: {triggers: [review.ready]}}").refine(
      (hats) => Object.keys(hats).length <= MOST_HATS,
      `may hold at most ${MOST_HATS} hats`,
    ),
    "Roles by id, each with the keys under [Hat](#hat). An id that the preset has changes that hat",
    "one builder",
  ),
  start: key(topic, "The event with which each story begins", "`story.start`"),
  simplify: key(onOrOff, "Give each story a last session that simplifies its change", "`false`"),
  report: key(onOrOff, "End stories in a report, and commit nothing", "`false`"),
  plan: key(onOrOff, "Let a goal become a plan; `false` always works on it as one story", "`true`"),
};

export const workflowSchema = z.strictObject(workflowKeys);

export type WrittenWorkflow = z.output<typeof workflowSchema>;
