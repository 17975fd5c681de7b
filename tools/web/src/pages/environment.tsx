import "./environment.css";

import type { VNode } from "preact";

import { SearchBox } from "../components/filters";
import { Fold, Section } from "../components/layout";
import { Empty, Loaded } from "../components/loaded";
import { count } from "../lib/format";
import { useResource } from "../lib/resource";
import { param } from "../lib/router";
import { useRun } from "../lib/run";
import { matching } from "../lib/search";

type Property = [name: string, value: string];

interface ResourceRequest {
  resourceName: string;
  amount: number;
  discoveryScript?: string;
  vendor?: string;
}

interface ResourceProfile {
  id: number;
  executorResources: Record<string, ResourceRequest>;
  taskResources: Record<string, ResourceRequest>;
}

interface Environment {
  runtime: { javaVersion?: string; javaHome?: string; scalaVersion?: string };
  sparkProperties: Property[];
  hadoopProperties: Property[];
  systemProperties: Property[];
  metricsProperties: Property[];
  classpathEntries: Property[];
  resourceProfiles: ResourceProfile[];
}

interface Group {
  title: string;
  properties: Property[];
  /** If set, the group starts closed, and this parameter opens it. */
  fold?: string;
}

const IN_MEBIBYTES = ["memory", "memoryOverhead", "offHeap", "pyspark.memory"];

function profileProperties({ id, executorResources, taskResources }: ResourceProfile): Property[] {
  const requests = (holder: string, resources: Record<string, ResourceRequest>): Property[] =>
    Object.values(resources).map(({ resourceName, amount, discoveryScript, vendor }) => [
      `Profile ${id}: ${holder} ${resourceName}`,
      [
        IN_MEBIBYTES.includes(resourceName) ? `${amount} MiB` : String(amount),
        vendor && `vendor ${vendor}`,
        discoveryScript && `discovered by ${discoveryScript}`,
      ]
        .filter(Boolean)
        .join(", "),
    ]);
  return [...requests("executor", executorResources), ...requests("task", taskResources)];
}

function groupsOf(environment: Environment): Group[] {
  const { javaVersion, javaHome, scalaVersion } = environment.runtime;
  const runtime = Object.entries({
    "Java version": javaVersion,
    "Java home": javaHome,
    "Scala version": scalaVersion,
  });
  return [
    { title: "Runtime", properties: runtime.filter((each): each is Property => Boolean(each[1])) },
    { title: "Spark properties", properties: environment.sparkProperties },
    {
      title: "Resource profiles",
      properties: environment.resourceProfiles.flatMap(profileProperties),
    },
    { title: "Hadoop properties", properties: environment.hadoopProperties, fold: "hadoop" },
    { title: "System properties", properties: environment.systemProperties, fold: "system" },
    { title: "Metrics properties", properties: environment.metricsProperties, fold: "metrics" },
    { title: "Classpath entries", properties: environment.classpathEntries, fold: "classpath" },
  ];
}

function PropertyGroup({ title, properties, fold }: Group): VNode {
  const table = (
    <table class="properties">
      <tbody>
        {properties.map(([name, value]) => (
          <tr key={name}>
            <th scope="row">{name}</th>
            <td>{value}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
  // A search opens every group, so that no match is hidden.
  if (!fold || param("q")) return <Section title={title}>{table}</Section>;
  return (
    <Fold title={`${title} (${count(properties.length)})`} name={fold}>
      {table}
    </Fold>
  );
}

function Groups({ environment }: { environment: Environment }): VNode {
  const groups = groupsOf(environment)
    .map((group) => ({ ...group, properties: matching(group.properties, (texts) => texts) }))
    .filter((group) => group.properties.length > 0);
  return (
    <>
      <div>
        <SearchBox name="q" label="Search all names and values" />
      </div>
      {groups.map((group) => (
        <PropertyGroup key={group.title} {...group} />
      ))}
      {groups.length === 0 && (
        <Empty>{param("q") ? "No name or value matches." : "The log holds no environment."}</Empty>
      )}
    </>
  );
}

export function EnvironmentPage(): VNode {
  const environment = useResource<Environment>(useRun().spark("environment"));
  return (
    <Loaded resource={environment} what="the environment" absent="The log holds no environment.">
      {(data) => <Groups environment={data} />}
    </Loaded>
  );
}
