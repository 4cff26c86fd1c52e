<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.evertest</groupId>
    <artifactId>evertest-java</artifactId>
    <version>0.1.0</version>
    <relativePath>../../agent-java</relativePath>
  </parent>
  <artifactId>evertest-quality-tools</artifactId>
  <description>JaCoCo and PIT, and what the quality benchmark runs within them.</description>

  <properties>
    <maven.compiler.release>11</maven.compiler.release>
  </properties>

  <dependencies>
    <dependency><groupId>org.jacoco</groupId><artifactId>org.jacoco.agent</artifactId><version>${jacoco.version}</version><classifier>runtime</classifier></dependency>
    <dependency><groupId>org.jacoco</groupId><artifactId>org.jacoco.cli</artifactId><version>${jacoco.version}</version></dependency>
    <dependency><groupId>org.pitest</groupId><artifactId>pitest-command-line</artifactId><version>1.30.2</version></dependency>
    <dependency><groupId>org.pitest</groupId><artifactId>pitest-junit5-plugin</artifactId><version>1.2.3</version></dependency>
    <dependency><groupId>org.junit.platform</groupId><artifactId>junit-platform-launcher</artifactId><version>${junit.platform.version}</version><scope>provided</scope></dependency>
  </dependencies>
</project>
