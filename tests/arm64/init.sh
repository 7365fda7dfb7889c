#!/bin/busybox sh
# shellcheck shell=sh
# The guest's first process: runs /etc/command, and sends what it left over the console.
/bin/busybox --install -s /bin
export PATH=/product:/bin:/usr/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
mkdir /dev/pts /dev/shm
mount -t devpts devpts /dev/pts
chmod 1777 /tmp /share /dev/shm
find /share -type f -exec touch -d 2000-01-01 {} +
touch -d 2000-01-02 /etc/started

cd /share && start-stop-daemon -S -p /none -c "$(cat /etc/user)" -x /bin/sh -- /etc/command \
	</dev/null >/stdout 2>/stderr
echo $? >/status

cd / && dmesg -n 1
echo BEGIN
find status stdout stderr share ! -type d -newer /etc/started -exec tar -c {} + | base64
echo END
poweroff -f
