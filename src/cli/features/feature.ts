import type { z } from 'zod';
import type { Agent, AnyTool, Tools, Toolset } from '../../index.ts';

/** What a feature may build on. */
export type Surroundings = {
  /** The config file's folder, to which the paths in it are relative. */
  folder: string;
  /** The file of threads, unless they are in PostgreSQL or in the agent's own store. */
  storePath: string | undefined;
  /** The files that `--config` and `--agent` name. */
  sources: string[];
  /** What the features that are listed earlier keep on disk. */
  privateFiles: string[];
  /** The agent so far: its model, store and limits, and the tools of the features that are listed earlier. */
  agent: Agent;
};

/** What a feature adds to an agent. */
export type Equipment = {
  tools?: Tools;
  /** Each is closed when the command ends. */
  toolsets?: Toolset[];
  privateFiles?: string[];
  /** Called when the command ends. */
  close?: () => unknown;
  /** Applied to each tool from elsewhere, also to those of toolsets. */
  wrap?: (tool: AnyTool) => AnyTool;
};

/** A key of agent.yaml that gives the agent tools. A bare key, or `true`, reaches `schema` as `{}`. */
export type Feature<Settings = unknown> = {
  schema: z.ZodType<Settings>;
  /** Imports its tools only now, so that a feature costs nothing unless it is used. */
  load(settings: Settings, surroundings: Surroundings): Promise<Equipment>;
};

/** Defines a feature, with the type of its settings taken from `schema`. */
export const feature = <Settings>(definition: Feature<Settings>): Feature<Settings> => definition;
