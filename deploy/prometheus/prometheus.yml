global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: lag
    static_configs:
      - targets: ["lag:9460"]

  # Compose's DNS returns one address per replica.
  - job_name: worker
    dns_sd_configs:
      - { names: [worker], type: A, port: 9460, refresh_interval: 5s }

  - job_name: recognizer
    dns_sd_configs:
      - { names: [recognizer], type: A, port: 9460, refresh_interval: 5s }
